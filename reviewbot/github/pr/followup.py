"""Ends each open finding one of three ways, fixed, rebutted or waived, or leaves it blocking."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from reviewbot.core.findings import Finding
from reviewbot.core.text import plural
from reviewbot.github import markers
from reviewbot.github.markers import MAX_REASON, Outcome
from reviewbot.github.pr.cases import Case
from reviewbot.github.pr.timeline import History
from reviewbot.github.pr.waivers import VERBS, Waivers
from reviewbot.output.phrases import Phrases
from reviewbot.review.public.findings import NO_MATCH, KnownFindings, Moves, evidence
from reviewbot.review.public.steps import (
    BlockerJudge,
    BlockerRuling,
    RebuttalRuling,
    ReviewResult,
    is_gone,
    missing_parts,
)

_REPLY, _REPLIES = 6_000, 10


def matched(report: ReviewResult, history: History, judges: BlockerJudge) -> list[Finding]:
    """The report's findings, each with the fingerprint of its case on the pull request, if it has one.

    This machine may know a defect under another fingerprint, from before someone else posted it.
    """
    if not history.cases:
        return report.findings
    raised = {finding.fingerprint for finding in report.findings}
    unclaimed = [case.note.known for name, case in history.cases.items() if name not in raised]
    strangers = [it for it in report.findings if it.fingerprint not in history.cases]
    asked = [it if it.same_as == NO_MATCH else it.model_copy(update={"same_as": None}) for it in strangers]
    twins = {
        own.fingerprint: twin.fingerprint
        for own, twin in zip(strangers, _memory(unclaimed, judges).recognise(asked), strict=True)
        if twin.fingerprint in history.cases and twin.fingerprint not in raised
    }
    return [
        it.model_copy(update={"fingerprint": twins.get(it.fingerprint, it.fingerprint)})
        for it in report.findings
    ]


def _memory(known: Sequence[Finding], judges: BlockerJudge) -> KnownFindings:
    moves = Moves(judges.workspace.repo, judges.workspace.target)
    return KnownFindings(known, judges.locator.text, judges.locator.renames, moves)


@dataclass
class FollowUp:
    history: History
    report: ReviewResult
    # The review's findings, by fingerprint.
    raised: dict[str, Finding]
    # The user's own dismissals, and those of others that count.
    own: Sequence[Finding]
    others: Sequence[Finding]
    viewer: str
    developer_report: str
    judges: BlockerJudge
    waivers: Waivers
    t: Phrases

    @property
    def head(self) -> str:
        return self.report.metadata.head

    async def settle(self) -> list[Case]:
        cases = [self._waive(self._lapse(case)) for case in self.history.cases.values()]
        doubts = [case for case in cases if self._needs_check(case)]
        fixes = await self.judges.fixes(list(map(self._to_judge, doubts)))
        if unsure := sum(not case.note.open and case.fingerprint not in fixes for case in doubts):
            why = "no agent showed the fix" if self.judges.runner.roster.choices else "that takes a model"
            self.judges.shortfalls.append(f"{plural(unsure, 'closed finding')} may be back; {why}.")
        for index, case in enumerate(cases):
            fix = fixes.get(case.fingerprint)
            if case.note.open and (self._rule_is_quiet(case) or (fix and fix.fixed)):
                cases[index] = self._ruled(case, "fixed", fix)
            elif not case.note.open and fix and not fix.fixed:
                cases[index] = self._waive(self._ruled(case, "reopened", fix))
        disputed = [case for case in cases if case.note.open and case.is_disputed]
        disputes = [
            (self._to_judge(case), self._discussion(case))
            for case in disputed
            if not self._to_judge(case).is_secret
        ]
        rebuttals = await self.judges.rebuttals(disputes, self.developer_report)
        cases = [self._answer(case, rebuttals.get(case.fingerprint)) for case in cases]
        return [*map(_without_repeat, cases), *self._unpublished()]

    def current(self, case: Case) -> Finding:
        """As the review put it, if it did, and otherwise as it was posted, on the lines that it has now."""
        now, posted = self.raised.get(case.fingerprint), case.note.finding
        if now and (now.blocking or now.dismissal):
            return now
        return self.judges.follow(posted) or posted

    def _is_raised(self, case: Case) -> bool:
        return self.current(case) is self.raised.get(case.fingerprint)

    def _to_judge(self, case: Case) -> Finding:
        """Words that anyone may have posted give way to the review's own."""
        return self.current(case) if case.note.unverified and self._is_raised(case) else case.note.finding

    def _noted(self, case: Case, outcome: Outcome, **details: object) -> Case:
        mask = self.judges.workspace.masker.mask
        values = {"commit": self.head, "answers": case.note.answers, **details}
        values["unverified"] = case.note.unverified and not self._is_raised(case)
        values["reason"] = mask(str(values.get("reason", "")))[:MAX_REASON]
        note = markers.Note.model_validate(
            {"outcome": outcome, "finding": markers.compact(self.current(case), mask), **values}
        )
        return replace(case, note=note, fresh=True)

    def _ruled(self, case: Case, outcome: Outcome, ruling: BlockerRuling | None, **details: object) -> Case:
        if ruling:
            details["reason"] = ruling.reason
        if ruling and ruling.quote and outcome != "reopened":
            details |= {"file": ruling.file, "quote": markers.excerpt(ruling.quote)}
        return self._noted(case, outcome, **details)

    def _lapse(self, case: Case) -> Case:
        """Reopens what reviewers raise again, unless its waiver or rebuttal still covers it."""
        now, note = self.raised.get(case.fingerprint), case.note
        if note.open or not now or not now.blocking:
            return case
        if note.outcome == "fixed":
            back = _is_sure(now) or note.unverified
        else:
            back = not self.dismissal(now, [note.known])
        return self._noted(case, "reopened") if back else case

    def _waive(self, case: Case) -> Case:
        if not case.note.open:
            return case
        if given := self.waivers.given(case):
            outcome: Outcome = "dismissed" if given.verb == "dismiss" else "deferred"
            return self._noted(case, outcome, by=given.login, reason=given.text, answers=case.remarks[-1].id)
        for by, rulings in ((self.viewer, self.own), ("", self.others)):
            if (reason := self.dismissal(self.current(case), rulings)) is not None:
                return self._noted(case, "dismissed", by=by, reason=reason, local=bool(by))
        return case

    def dismissal(self, finding: Finding, known: Sequence[Finding]) -> str | None:
        """The reason, if one of these dismissals covers the finding."""
        if not known:
            return None
        [seen] = _memory(known, self.judges).recognise([finding])
        return (seen.dismissal.reason or self.t("No reason was given.")) if seen.dismissal else None

    def _unpublished(self) -> list[Case]:
        """The user's dismissals of code in this change that was never posted as a finding."""
        changed = {file.path for file in self.report.files}
        posted = [case.note.finding for case in self.history.cases.values()]
        cases = []
        # `dismiss --team` leaves two copies of one dismissal.
        for finding in {it.fingerprint: it for it in self.own if it.file in changed}.values():
            [seen] = _memory(posted, self.judges).recognise([finding])
            is_posted = not self.history.cases.keys().isdisjoint({seen.fingerprint, finding.fingerprint})
            if not is_posted and not is_gone(self.judges.locator, finding):
                case = Case(markers.Note(outcome="raised", finding=finding, commit=self.head))
                cases.append(self._waive(case))
        return [case for case in cases if not case.note.open]

    def _needs_check(self, case: Case) -> bool:
        note, now = case.note, self.raised.get(case.fingerprint)
        state = self.history.state
        # A thread can be ahead of the summary, whose check was then of the finding as it stood before.
        in_step = note.open == (case.fingerprint in state.blocking)
        checked = state.checked if self.judges.cache.reads and in_step else ""
        if self.head in (note.commit, checked) or note.outcome in ("dismissed", "deferred"):
            return False
        if note.open:
            return (
                not (now and _is_sure(now)) and not self._rule_is_quiet(case) and not note.finding.is_secret
            )
        # What closed it may be gone from the new code.
        if note.quote:
            undone = not evidence(self.judges.locator, note.file, note.quote, note.finding.file)
        else:
            undone = note.finding.certainty != "certain" and not is_gone(self.judges.locator, note.finding)
        return undone or bool(note.outcome == "fixed" and now and now.blocking)

    def _rule_is_quiet(self, case: Case) -> bool:
        """What a certain rule found is fixed once that rule, run in full, no longer finds it."""
        finding, report = case.note.finding, self.report
        rejected = (it for it in report.dropped if not it.is_secret)
        overruled = any(it.rule == finding.rule and it.file == finding.file for it in rejected)
        quiet = case.fingerprint not in self.raised and not overruled and report.metadata.rules_complete
        if not (finding.certainty == "certain" or finding.is_secret) or not quiet:
            return False
        # With the same head, only a new base can have taken its code out of the change.
        return case.note.commit != self.head or self.judges.locator.existed_at_base(finding)

    def _discussion(self, case: Case) -> list[dict[str, str]]:
        """The replies so far, with the last answer between those that it answered and the new ones."""
        mask, note = self.judges.workspace.masker.mask, case.note
        replies = [it for it in case.remarks if it.verb == "reply"][-_REPLIES:]
        texts = [(it.login, mask(it.text)[:_REPLY], it.id > note.answers) for it in replies]
        earlier = [{"from": login, "earlier_reply": text} for login, text, is_new in texts if not is_new]
        new = [{"from": login, "new_reply": text} for login, text, is_new in texts if is_new]
        answer = [{"from": "reviewbot", "earlier_reply": note.answer}] if note.answer else []
        return [*earlier, *answer, *new]

    def _answer(self, case: Case, ruling: RebuttalRuling | None) -> Case:
        """One answer to all that is new in a thread. A reply that no agent has read waits for one."""
        t, new = self.t, case.unanswered
        unverified = any(it.login in self.waivers.unchecked for it in new if it.verb in VERBS)
        if not case.note.open or not new or unverified:
            return case
        if ruling:
            missing = missing_parts(ruling, t, strict=self.judges.workspace.config.settings.strict)
            if ruling.accepted and not missing:
                by = next(it.login for it in reversed(new) if it.verb == "reply")
                return self._ruled(case, "rebutted", ruling, by=by, answers=new[-1].id)
            said = [*([] if ruling.accepted else [ruling.reason]), *missing]
        elif not case.is_disputed:
            said = []
        elif self._to_judge(case).is_secret:
            said = [t("A secret cannot be argued away. Remove and revoke it, or have it dismissed.")]
        else:
            return case
        if any(it.verb == "dismiss" and not it.text for it in new):
            said.append(t("A dismissal needs a reason."))
        elif any(it.verb in VERBS for it in new):
            said.append(t("That account may not waive findings in this repository."))
        if any(it.verb not in (*VERBS, "reply", "review") for it in new):
            said.append(
                t("The commands for a finding are {commands}.", commands="`dismiss`, `defer`, `reply`")
            )
        if not said and not ruling:
            return case
        outcome: Outcome = "answered"
        if case.fresh:  # It was reopened in this run, and that has yet to be posted.
            outcome, said = "reopened", [case.note.reason[: MAX_REASON // 3], *said]
        reason, commit = "\n\n".join(filter(None, said)), case.note.commit
        return self._noted(
            case, outcome, reason=reason, answered=case.fresh, answers=new[-1].id, commit=commit
        )


def _without_repeat(case: Case) -> Case:
    """A claim that turned out to be true has been posted already.

    A person's waiver that the claim did not account for is still answered, so that it can lapse.
    """
    note = case.note
    is_true = case.claim and case.claim.outcome == note.outcome
    return replace(case, fresh=False) if is_true and not note.is_waived_in_person else case


def _is_sure(finding: Finding) -> bool:
    """Found in this very code, not remembered from an earlier version of it."""
    is_newly_confirmed = finding.judgement == "confirmed" and not finding.cached
    return finding.blocking and (finding.certainty == "certain" or is_newly_confirmed)
