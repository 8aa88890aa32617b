"""A council's result and its members' turns, in words and as Markdown."""

from typing import NamedTuple

from reviewbot.config.load import Config
from reviewbot.core.text import one_line
from reviewbot.council.members import Speaker
from reviewbot.council.replies import Recommendation
from reviewbot.council.scorecard import Participant, Scorecard
from reviewbot.council.transcript import MemberTurn, Transcript
from reviewbot.output import escape, wording
from reviewbot.output.phrases import Phrases, phrases_for
from reviewbot.storage.library import Library


class PageSection(NamedTuple):
    """A heading and its list, for Markdown or the terminal."""

    heading: str
    # Each item has a main line, and may have a detail.
    items: list[tuple[str, str]]
    numbered: bool = False


def headline(card: Scorecard, t: Phrases) -> str:
    facts = [t("Incomplete")] if card.incomplete else []
    if card.grade:
        facts.append(t("Grade {grade}, {score}/100", grade=card.grade, score=card.score))
    if card.consensus:
        facts.append(t("Consensus") + f": {card.consensus}")
    return " · ".join([*facts, t("{n} round(s) of rebuttal", n=card.rounds)])


def display_name(who: Participant | Speaker) -> str:
    return f"{who.emoji} {who.name}" if who.name == who.label else f"{who.emoji} {who.label} {who.name}"


def describe_participant(participant: Participant, t: Phrases) -> tuple[str, str]:
    facts = [wording.engine(participant.engine, participant.model)]
    if participant.fallback_from:
        facts.append(t("fell back from {engine}", engine=participant.fallback_from))
    given = dict.fromkeys([participant.first_score, participant.score])
    scores = " → ".join(str(score) for score in given if score is not None)
    line = f"{display_name(participant)} ({', '.join(facts)}){f': {scores}' if scores else ''}"
    return one_line(line), participant.perspective or ""


def _recommendations(recommendations: list[Recommendation], t: Phrases) -> PageSection:
    items = [
        (advice.action, advice.tradeoff and t("What is lost: {cost}", cost=advice.tradeoff))
        for advice in recommendations
    ]
    return PageSection(t("Recommendations"), items, numbered=True)


def sections(card: Scorecard, t: Phrases) -> list[PageSection]:
    """The sections that follow the conclusion, without the empty ones."""
    found = [
        PageSection(t("Agreements"), [(text, "") for text in card.agreements]),
        PageSection(t("Disputes"), [(dispute.topic, dispute.resolution) for dispute in card.disputes]),
        PageSection(t("Critical issues"), [(issue.title, issue.detail) for issue in card.critical_issues]),
        _recommendations(card.recommendations, t),
        PageSection(t("Asked in further rounds"), [(text, "") for text in card.focused_questions]),
        PageSection(
            t("Members"), [describe_participant(member, t) for member in (*card.members, card.chair)]
        ),
        PageSection(t("Notes"), [(note, "") for note in card.notes]),
        PageSection(t("Incomplete"), [(reason, "") for reason in card.incomplete]),
    ]
    return [part for part in found if part.items]


def _render(library: Library, t: Phrases, **values: object) -> str:
    helpers = {"inline": escape.inline, "cell": escape.cell, "paragraphs": escape.paragraphs}
    return library.render("reports/council.md.j2", t=t, **helpers, **values).strip() + "\n"


def markdown(card: Scorecard, library: Library) -> str:
    t = phrases_for(card.language, library)
    return _render(
        library,
        t,
        title=title(card, t),
        question=card.question,
        headline=headline(card, t),
        scores=[
            (dimension.name, f"{dimension.points:g}/{dimension.weight}", dimension.finding)
            for dimension in card.dimensions
        ],
        conclusion=card.conclusion,
        parts=sections(card, t),
    )


def title(card: Scorecard, t: Phrases) -> str:
    return t("Council") + ": " + ", ".join(filter(None, [card.domain, card.scope]))


def turn_page(turn: MemberTurn, name: str, transcript: Transcript, config: Config) -> str:
    t, said = phrases_for(config.language, config.library), turn.said
    points = [
        (" ".join(filter(None, [key, point.severity, point.place])) + f": {point.title}", point.detail)
        for key, point in transcript.points_of(turn).items()
    ]
    found = [
        PageSection(t("Responses"), [(f"{each.id}: {each.stance}", each.reason) for each in said.responses]),
        PageSection(t("Findings"), points),
        _recommendations(said.recommendations, t),
    ]
    score = transcript.scores[turn.label]
    who = Participant(name=name, perspective=None, score=score, **turn.model_dump(exclude={"round", "said"}))
    return _render(
        config.library,
        t,
        title=t("Rebuttal {n}", n=turn.round) if turn.round else t("Opinion"),
        question=" ".join(transcript.rounds[turn.round - 1]) if turn.round else "",
        headline=describe_participant(who, t)[0],
        scores=[
            (mark.name, "" if mark.score is None else f"{mark.score}/100", f"{mark.finding} {mark.place}")
            for mark in said.dimensions
        ],
        conclusion=said.summary,
        parts=[part for part in found if part.items],
    )
