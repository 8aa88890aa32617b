"""Reports to render: a realistic one, a clean one, and one with the same text in every field."""

from reviewbot.core.findings import Finding, Severity
from reviewbot.core.report import FileReport, Preview, Report

REFUND = """\
    def refund(self, request, order_id):
        order = Order.objects.get(pk=order_id)
        amount = Decimal(request.data["amount"])
        gateway.refund(order.charge_id, amount)  # Cannot be undone.
        order.refunded += amount
        order.save()
        return Response(status=204)"""

RETRY = """\
@shared_task(autoretry_for=(GatewayError,), max_retries=3)
def capture_payment(order_id):
    try:
        gateway.capture(Order.objects.get(pk=order_id).charge_id)
    except Exception:
        logger.exception("capture failed for %s", order_id)"""


def finding(**fields):
    usual = {
        "id": "CR-001",
        "title": "A title",
        "severity": "major",
        "file": "app.py",
        "problem": "It fails.",
    }
    return Finding.model_validate(usual | {"anchored": True, "lines": "3"} | fields)


def file(path, **fields):
    usual = {"path": path, "status": "modified", "additions": 12, "deletions": 3, "reviewed": True}
    return FileReport.model_validate(usual | fields)


def report(findings=(), *, language="en", metadata=None, stats=None, **fields):
    findings = list(findings)
    live = [one for one in findings if not one.dismissal]
    blocking = sum(one.blocking for one in findings)
    summary = {severity: sum(one.severity is severity for one in findings) for severity in Severity}
    summary |= {scope: sum(one.scope == scope for one in findings) for scope in ("fix_now", "followup")}
    summary |= {
        "total": len(findings),
        "blocking": blocking,
        **{tier: sum(one.tier == tier for one in live) for tier in ("notable", "folded")},
        "dismissed": len(findings) - len(live),
        "consensus_rate": sum(len(one.agents) > 1 for one in findings) / (len(findings) or 1),
        "top_priorities": [one.id for one in live[:3]],
    }
    usual = {
        "verdict": "blocked" if blocking else "incomplete" if fields.get("incomplete") else "pass",
        "metadata": {
            "date": "2026-03-14T09:30:00+00:00",
            "scope": "main..refunds",
            "branch": "refunds",
            "base": "3f2a9c1d" * 5,
            "head": "b81e07aa" * 5,
            "files_changed": len(fields.get("files", range(2))),
            "language": language,
            "agents_run": ["direct", "indirect"],
            "deep_focus_detected": [],
            "seconds": 84.2,
        }
        | (metadata or {}),
        "summary": summary,
        "findings": findings,
        "files": [file("shop/views.py"), file("shop/tasks.py")],
        "review_stats": {
            "lenses": {},
            "spawned": 2,
            "returned": 2,
            "calls": 2,
            "cached_files": 0,
            "prompt_bytes": 190_000,
            "tokens_in": 48_210,
            "tokens_out": 3_904,
        }
        | (stats or {}),
    }
    return Report.model_validate(usual | fields)


FINDINGS = [
    finding(
        title="Any signed-in user can refund any order",
        severity="critical",
        category="security",
        criterion="auth_bypass",
        blocking=True,
        fingerprint="a1" * 8,
        file="shop/views.py",
        lines="42-44",
        symbol="OrderViewSet.refund",
        snippet={"start": 41, "lines": REFUND.split("\n")},
        problem="`refund` loads the order by its id alone. Nothing checks that it belongs to "
        "`request.user`, and the view's `IsAuthenticated` lets every account in.",
        reproduction="1. Sign in as any customer.\n2. Send `POST /orders/1041/refund` for another's order.\n"
        "3. The gateway refunds it and the view answers 204.",
        impact="Money leaves the account for orders that the caller does not own.",
        recommendation="Look the order up among the caller's own.",
        recommendation_code={
            "before": "        order = Order.objects.get(pk=order_id)\n"
            '        amount = Decimal(request.data["amount"])',
            "after": "        order = get_object_or_404(request.user.orders, pk=order_id)\n"
            '        amount = Decimal(request.data["amount"])',
        },
        verification="Post a refund for another user's order in a test, and expect 404.",
        agents=["direct", "security_deep"],
        sources=["DR-001", "CR-SEC-001"],
        confidence="high",
        judgement="confirmed",
        judgement_reason="No permission class or queryset filter narrows the lookup.",
        members=[
            {
                "source": "CR-SEC-001",
                "title": "Missing ownership check",
                "problem": "The id comes straight from the URL.",
                "severity": "critical",
            }
        ],
    ),
    finding(
        id="CR-002",
        title="`except Exception` hides the error that should trigger a retry",
        category="reliability",
        blocking=True,
        fingerprint="b2" * 8,
        file="shop/tasks.py",
        lines="22-23",
        symbol="capture_payment",
        snippet={"start": 18, "lines": RETRY.split("\n")},
        problem="The handler swallows `GatewayError`, so `autoretry_for` never sees it.",
        reproduction="The gateway times out once. The task logs it and succeeds; nothing is captured.",
        impact="Orders ship unpaid after any short outage.",
        recommendation="Let it propagate:\n\n```python\nexcept GatewayError:\n    raise\n```",
        needs_verification_plan=True,
        severity_downgrade_reason="critical needs a criterion",
        axis="decorator_exception_interaction",
        agents=["indirect"],
        sources=["IR-001"],
    ),
    finding(
        id="CR-003",
        title="The order list runs one query for each row",
        category="performance",
        scope="followup",
        file="web/src/orders.ts",
        lines="8",
        snippet={
            "start": 7,
            "lines": ["for (const order of orders) {", "  order.items = await fetchItems(order.id);", "}"],
        },
        problem="Fifty orders make fifty requests, one after another.",
        recommendation="Fetch the items of all orders at once.",
        agents=["direct"],
    ),
    finding(
        id="CR-004",
        title="The check for a negative amount was removed",
        severity="minor",
        category="correctness",
        file="shop/serializers.py",
        side="old",
        lines="30-31",
        quote='if amount <= 0:\n    raise ValidationError("must be positive")',
        problem="Only the gateway now refuses a negative refund.",
        agents=["direct"],
    ),
    finding(
        id="CR-005",
        title="The timeout is a bare number",
        severity="nit",
        category="maintainability",
        file="shop/gateway.py",
        lines="12",
        quote="response = session.post(url, json=body, timeout=30)",
        problem="Three calls repeat it.",
        dismissal={"date": "2026-03-12", "reason": "The gateway's contract fixes it at 30 seconds."},
    ),
]
FOCUS = [
    {"category": "security", "reason": "a permissions file changed", "file": "shop/permissions.py"},
    {"category": "reliability", "reason": "a Celery task", "file": "shop/tasks.py", "line": 18},
]
FILES = [
    file("shop/views.py", additions=64),
    file("shop/tasks.py", status="added", deletions=0),
    file("shop/gateway.py", status="renamed", old_path="shop/payments.py"),
    file("web/src/orders.ts", reason="2 long lines were cut"),
    file("package-lock.json", reviewed=False, reason="lock file", additions=410),
]


def full(**fields):
    spent = {"seconds": 41.5, "tokens_in": 16_070, "tokens_out": 1_301, "outcome": "ok"}
    quota = {"engine": "codex", "outcome": "quota", "error": "usage limit reached"}
    tasks = [
        {"id": "direct", "role": "direct", "engine": "claude", "model": "opus", **spent},
        {"id": "indirect", "role": "indirect", "engine": "gemini", "fallback_from": "codex", **spent}
        | {"attempts": [quota, {"engine": "gemini", **spent}]},
    ]
    theme = {
        "title": "Money moves before anything is checked",
        "description": "Both paths call the gateway first and trust that it went well.",
        "findings": ["CR-001", "CR-002"],
    }
    dropped = finding(title="`amount` may be missing").model_dump() | {"reason": "the serializer requires it"}
    usual = {
        "metadata": {"deep_focus": FOCUS, "tasks": tasks},
        "stats": {
            "lenses": {"direct": {"raised": 4, "unique": 2}, "indirect": {"raised": 2, "unique": 1}},
            "spawned": 5,
            "returned": 4,
            "calls": 6,
        },
        "files": FILES,
        "themes": [theme],
        "notes": ["Uncommitted changes in 2 files were left out."],
        "dropped": [dropped],
        "positive_notes": ["Amounts are `Decimal` throughout."],
        "validation_warnings": ["IR-001 is major but gives no reasoning"],
    }
    return report(FINDINGS, **usual | fields)


def ranked(blocking=3, notable=3, folded=10, **fields):
    """A review with ratings, and texts as long as a model's. No name sorts in the order of importance."""

    def one(number, **own):
        usual = {
            "id": f"CR-{number:03}",
            "title": f"Case {999 - number}: a refund is sent before the order is saved",
            "file": f"shop/payments/gateway_{999 - number}.py",
            "lines": "44",
            "category": "correctness",
            "snippet": {"start": 41, "lines": REFUND.split("\n")},
            "problem": "`refund` calls the gateway and only then saves the order, outside any transaction. "
            "If the save fails, the money is gone and a retry refunds the customer a second time.",
            "agents": ["direct"],
        }
        return finding(**usual | own)

    fix = {"recommendation": "Record the refund first, and call the gateway from `transaction.on_commit`."}
    written = fix | {
        "why": "The gateway's call cannot be rolled back with the database.",
        "reproduction": "Refund an order while another request holds its row until the lock times out.",
        "impact": "Customers are refunded twice.",
        "verification": "Make `save` raise in a test, and assert that the gateway was not called.",
    }
    code = {"before": "gateway.refund(charge, amount)", "after": "on_commit(lambda: gateway.refund(charge))"}
    place = {"file": "shop/admin.py", "lines": "7-8", "problem": "The bulk action does the same."}
    tiers = [
        *[written | {"blocking": True, "harm": 70, "attention": 90}] * blocking,
        *[fix | {"severity": "minor", "harm": 30, "attention": 60}] * notable,
        *[{"severity": "minor", "harm": 10, "attention": 15, "folded": True}] * folded,
    ]
    extras = {1: {"other_places": [place]}, blocking + 1: {"recommendation_code": code} if notable else {}}
    return report([one(n, **own | extras.get(n, {})) for n, own in enumerate(tiers, 1)], **fields)


def saying(text):
    """`text` wherever a report holds free text."""
    words = (
        "id title file problem category symbol quote why impact reproduction verification recommendation "
        "reasoning criterion axis fingerprint judgement_reason severity_downgrade_reason rule excuse"
    )
    said = dict.fromkeys(words.split(), text) | {
        "title": f"T {text}",
        "agents": [text],
        "sources": [text],
        "related": [text],
        "other_places": [dict.fromkeys(["file", "lines", "title", "problem"], text)],
        "recommendation_code": {"before": text, "after": f"{text}\nchanged"},
        "members": [{"source": text, "title": text, "problem": f"{text} too", "severity": "minor"}],
    }
    findings = [
        finding(**said, blocking=True, snippet={"start": 3, "lines": text.split("\n")}),
        finding(**said, lines=text, anchored=False),
        finding(**said, dismissal={"date": text, "reason": text}),
        finding(**said, folded=True),
    ]
    failed = {"engine": text, "model": text, "outcome": text, "error": text}
    return report(
        findings,
        language=text,
        metadata=dict.fromkeys(["date", "scope", "branch", "base", "head"], text)
        | {
            "deep_focus": [{"category": text, "reason": text, "file": text, "line": 1}],
            "tasks": [{"id": text, "role": text, "fallback_from": text, "attempts": [failed], **failed}],
        },
        stats={"lenses": {text: {"raised": 1, "unique": 1}}},
        files=[file(text, old_path=f"{text}.old", reason=text), file(text, reviewed=False, reason=text)],
        themes=[{"title": text, "description": text, "findings": [text]}],
        dropped=[findings[0].model_dump() | {"reason": text}],
        **{key: [text] for key in ("incomplete", "notes", "positive_notes", "validation_warnings")},
    )


def preview(**fields):
    paths = [one.path for one in FILES if one.reviewed]
    task = {"engine": "claude", "model": "opus", "files": paths, "estimated_tokens": 14_200}
    usual = {
        "scope": "main..refunds",
        "base": "a" * 40,
        "head": "b" * 40,
        "files": FILES,
        "deep_focus": FOCUS,
        "shards": [paths],
        "engines": [
            {"name": "claude", "usable": True, "detail": "your Claude subscription"},
            {"name": "codex", "usable": False, "detail": "not logged in"},
        ],
        "tasks": [{"id": role, "role": role, **task} for role in ("direct", "indirect")],
        "cached_files": 1,
        "estimated_tokens": 28_400,
        "notes": ["Uncommitted changes were left out."],
    }
    return Preview.model_validate(usual | fields)
