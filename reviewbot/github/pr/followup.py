"""Closes each open finding on a pull request as fixed, rebutted or waived, or leaves it blocking."""

from collections.abc import Sequence
from dataclasses import replace

from reviewbot.core.findings import NO_MATCH, Finding
from reviewbot.core.text import plural
from reviewbot.github import markers
from reviewbot.github.markers import MAX_REASON, NoteOutcome
from reviewbot.github.pr import intent
from reviewbot.github.pr.cases import BlockerCase, Remark
from reviewbot.github.pr.collect import Collected
from reviewbot.github.pr.waivers import VERBS
from reviewbot.output.phrases import phrases_for
from reviewbot.review.public.steps import (
    BlockerJudge,
    BlockerRuling,
    RebuttalRuling,
    ReviewResult,
)

_MAX_REPLY_CHARACTERS = 6_000
_MAX_REPLIES = 10


class FollowUp:
    """Updates the cases that earlier runs posted, in the light of this review and of people's replies."""

    def __init__(self, collected: Collected, report: ReviewResult, judges: BlockerJudge) -> None:
        self.collected, self.report, self.judges = collected, report, judges
        config = collected.workspace.config
        self.t = phrases_for(config.language, config.library)
        self.history, self.waivers = collected.history, collected.waivers
        self.head = report.metadata.head
        # These are the review's findings, by fingerprint.
        self.raised = {finding.fingerprint: finding for finding in self._matched()}

    async def settle(self) -> list[BlockerCase]:
        """Applies waivers, then checks fixes, then answers replies. Returns every case."""
        cases = [self._waive(self._reopen_if_raised(case)) for case in self.history.cases.values()]
        to_check = [case for case in cases if self._needs_check(case)]
        fixes = await self.judges.fixes(list(map(self._to_judge, to_check)))
        if unsure := sum(not case.note.open and case.fingerprint not in fixes for case in to_check):
            why = "no agent showed the fix" if self.judges.runner.pool.choices else "that takes a model"
            self.judges.shortfalls.append(f"{plural(unsure, 'closed finding')} may be back; {why}.")
        for index, case in enumerate(cases):
            fix = fixes.get(case.fingerprint)
            if case.note.open and (self._rule_no_longer_fires(case) or (fix and fix.fixed)):
                cases[index] = self._with_ruling(case, "fixed", fix)
            elif not case.note.open and fix and not fix.fixed:
                cases[index] = self._waive(self._with_ruling(case, "reopened", fix))
        disputed = [
            (self._to_judge(case), case) for case in cases if case.note.open and self._is_disputed(case)
        ]
        disputes = [(finding, self._discussion(case)) for finding, case in disputed if not finding.is_secret]
        account = intent.developer_report(self.collected.pull, self.history.conversation)
        rebuttals = await self.judges.rebuttals(disputes, account)
        cases = [self._answer(case, rebuttals.get(case.fingerprint)) for case in cases]
        return [*map(_unless_posted, cases), *self._unpublished()]

    def current(self, case: BlockerCase) -> Finding:
        """Returns the case's finding as this review raised it, or else as posted, on its current lines."""
        now, posted = self.raised.get(case.fingerprint), case.note.finding
        if now and (now.blocking or now.dismissal):
            return now
        return self.judges.follow(posted) or posted

    def _matched(self) -> list[Finding]:
        """Returns the findings, each with the fingerprint of its case on the pull request, if it has one.

        This machine may know a defect under another fingerprint, from before someone else posted it.
        """
        findings, cases = self.report.findings, self.history.cases
        if not cases:
            return findings
        raised = {finding.fingerprint for finding in findings}
        unclaimed = {name: case.note.known for name, case in cases.items() if name not in raised}
        unposted = [
            finding if finding.same_as == NO_MATCH else finding.model_copy(update={"same_as": None})
            for finding in findings
            if finding.fingerprint not in cases
        ]
        matches = {
            own.fingerprint: match.fingerprint
            for own, match in zip(
                unposted, self.judges.recognise(unposted, list(unclaimed.values())), strict=True
            )
            if match.fingerprint in unclaimed
        }
        # A case with several places stays the same case when its first place is fixed.
        matches |= {
            finding.fingerprint: name
            for name, known in unclaimed.items()
            if name not in matches.values()
            for finding in [next((one for one in unposted if one.fingerprint in known.fingerprints), None)]
            if finding and not finding.dismissal
        }
        return [
            finding.model_copy(update={"fingerprint": matches.get(finding.fingerprint, finding.fingerprint)})
            for finding in findings
        ]

    def _is_raised(self, case: BlockerCase) -> bool:
        return self.current(case) is self.raised.get(case.fingerprint)

    def _to_judge(self, case: BlockerCase) -> Finding:
        """Returns the posted finding, or the review's own if anyone may have written the posted one."""
        return self.current(case) if case.note.unverified and self._is_raised(case) else case.note.finding

    def _with_note(self, case: BlockerCase, outcome: NoteOutcome, **details: object) -> BlockerCase:
        mask = self.judges.workspace.masker.mask
        values = {"commit": self.head, "answers": case.note.answers, **details}
        values["unverified"] = case.note.unverified and not self._is_raised(case)
        values["reason"] = mask(str(values.get("reason", "")))[:MAX_REASON]
        note = markers.Note.model_validate(
            {"outcome": outcome, "finding": markers.compact(self.current(case), mask), **values}
        )
        return replace(case, note=note, fresh=True)

    def _with_ruling(
        self, case: BlockerCase, outcome: NoteOutcome, ruling: BlockerRuling | None, **details: object
    ) -> BlockerCase:
        if ruling:
            details["reason"] = ruling.reason
        if ruling and ruling.quote and outcome != "reopened":
            details |= {"file": ruling.file, "quote": markers.excerpt(ruling.quote)}
        return self._with_note(case, outcome, **details)

    def _reopen_if_raised(self, case: BlockerCase) -> BlockerCase:
        """Reopens a case that reviewers raise again, unless its waiver or rebuttal still covers it."""
        now, note = self.raised.get(case.fingerprint), case.note
        if note.open or not now or not now.blocking:
            return case
        if note.outcome == "fixed":
            back = _is_verified_now(now) or note.unverified
        else:
            back = not self.dismissal(now, [note.known])
        return self._with_note(case, "reopened") if back else case

    def _waive(self, case: BlockerCase) -> BlockerCase:
        if not case.note.open:
            return case
        if given := self.waivers.given(case):
            outcome: NoteOutcome = "dismissed" if given.verb == "dismiss" else "deferred"
            return self._with_note(
                case, outcome, by=given.login, reason=given.text, answers=case.remarks[-1].id
            )
        for by, dismissals in ((self.collected.viewer, self.collected.own), ("", self.collected.others)):
            if (reason := self.dismissal(self.current(case), dismissals)) is not None:
                return self._with_note(case, "dismissed", by=by, reason=reason, local=bool(by))
        return case

    def dismissal(self, finding: Finding, known: Sequence[Finding]) -> str | None:
        """Returns the reason of the dismissal that covers the finding, if there is one."""
        if not known:
            return None
        [seen] = self.judges.recognise([finding], known)
        return (seen.dismissal.reason or self.t("No reason was given.")) if seen.dismissal else None

    def _unpublished(self) -> list[BlockerCase]:
        """Returns cases for the user's dismissals in this change whose findings were never posted."""
        changed = {file.path for file in self.report.files}
        posted = [case.note.finding for case in self.history.cases.values()]
        cases = []
        # `dismiss --team` leaves two copies of one dismissal.
        for finding in {own.fingerprint: own for own in self.collected.own if own.file in changed}.values():
            [seen] = self.judges.recognise([finding], posted)
            is_posted = not self.history.cases.keys().isdisjoint({seen.fingerprint, finding.fingerprint})
            if not is_posted and not self.judges.is_gone(finding):
                case = BlockerCase(markers.Note(outcome="raised", finding=finding, commit=self.head))
                cases.append(self._waive(case))
        return [case for case in cases if not case.note.open]

    def _needs_check(self, case: BlockerCase) -> bool:
        """Whether a judge must say if an open case is fixed, or if a closed one is back."""
        note, now = case.note, self.raised.get(case.fingerprint)
        state = self.history.state
        # If the thread is newer than the summary, the check that the summary records is out of date.
        in_step = note.open == (case.fingerprint in state.blocking)
        checked = state.checked if self.judges.cache.reads and in_step else ""
        if self.head in (note.commit, checked) or note.outcome in ("dismissed", "deferred"):
            return False
        if note.open:
            is_decided = (now and _is_verified_now(now)) or self._rule_no_longer_fires(case)
            return not is_decided and not note.finding.is_secret
        # The code that closed the case may have been removed since.
        if note.quote:
            undone = not self.judges.has_code(note.file, note.quote, note.finding)
        else:
            undone = note.finding.certainty != "certain" and not self.judges.is_gone(note.finding)
        return undone or bool(note.outcome == "fixed" and now and now.blocking)

    def _rule_no_longer_fires(self, case: BlockerCase) -> bool:
        """Whether the certain rule that raised the finding ran in full and did not find it again."""
        finding, report = case.note.finding, self.report
        rejected = (dropped for dropped in report.dropped if not dropped.is_secret)
        overruled = any(dropped.rule == finding.rule and dropped.file == finding.file for dropped in rejected)
        is_absent = case.fingerprint not in self.raised and not overruled and report.metadata.rules_complete
        if not (finding.certainty == "certain" or finding.is_secret) or not is_absent:
            return False
        # If the head is unchanged, only a new base can have taken the finding's code out of the change.
        return case.note.commit != self.head or self.judges.locator.existed_at_base(finding)

    def _replies(self, remarks: Sequence[Remark]) -> list[Remark]:
        """The replies that a judge reads. A stranger's would let anyone spend model calls."""
        return [each for each in remarks if each.verb == "reply" and self.collected.may_spend(each.login)]

    def _is_disputed(self, case: BlockerCase) -> bool:
        return bool(self._replies(case.unanswered))

    def _discussion(self, case: BlockerCase) -> list[dict[str, str]]:
        """Lists the earlier replies, then reviewbot's last answer, and then the new replies."""
        mask, note = self.judges.workspace.masker.mask, case.note
        replies = self._replies(case.remarks)[-_MAX_REPLIES:]
        texts = [
            (reply.login, mask(reply.text)[:_MAX_REPLY_CHARACTERS], reply.id > note.answers)
            for reply in replies
        ]
        earlier = [{"from": login, "earlier_reply": text} for login, text, is_new in texts if not is_new]
        new = [{"from": login, "new_reply": text} for login, text, is_new in texts if is_new]
        answer = [{"from": "reviewbot", "earlier_reply": note.answer}] if note.answer else []
        return [*earlier, *answer, *new]

    def _answer(self, case: BlockerCase, ruling: RebuttalRuling | None) -> BlockerCase:
        """Gives one answer to all that is new in a thread. A reply waits until a judge has read it."""
        t, new = self.t, case.unanswered
        unverified = any(remark.login in self.waivers.unchecked for remark in new if remark.verb in VERBS)
        if not case.note.open or not new or unverified:
            return case
        if ruling:
            missing = self.judges.missing_parts(ruling)
            if ruling.accepted and not missing:
                by = self._replies(new)[-1].login
                return self._with_ruling(case, "rebutted", ruling, by=by, answers=new[-1].id)
            sentences = [*([] if ruling.accepted else [ruling.reason]), *missing]
        elif not self._is_disputed(case):
            sentences = []
        elif self._to_judge(case).is_secret:
            sentences = [t("A secret cannot be argued away. Remove and revoke it, or have it dismissed.")]
        else:
            return case
        if any(remark.verb == "dismiss" and not remark.text for remark in new):
            sentences.append(t("A dismissal needs a reason."))
        elif any(remark.verb in VERBS for remark in new):
            sentences.append(t("That account may not waive findings in this repository."))
        if not sentences and not ruling:
            return case
        outcome: NoteOutcome = "answered"
        if case.fresh:  # The case was reopened in this run, which has yet to be posted.
            outcome, sentences = "reopened", [case.note.reason[: MAX_REASON // 3], *sentences]
        reason, commit = "\n\n".join(filter(None, sentences)), case.note.commit
        return self._with_note(
            case, outcome, reason=reason, answered=case.fresh, answers=new[-1].id, commit=commit
        )


def _unless_posted(case: BlockerCase) -> BlockerCase:
    """Keeps a closing note from being posted again if the claim that it confirms is already there.

    A person's waiver that the claim did not account for is still answered, so that it can lapse.
    """
    note = case.note
    is_true = case.claim and case.claim.outcome == note.outcome
    return replace(case, fresh=False) if is_true and not note.is_waived_in_person else case


def _is_verified_now(finding: Finding) -> bool:
    """Whether the blocker was verified in the current code, and not carried from an earlier version."""
    return finding.blocking and (
        finding.certainty == "certain" or (finding.judgement == "confirmed" and not finding.cached)
    )
