"""A small project with two defects, and what scripted agents say about it."""

from tests.support.engine import finding

CART = """\
def total(prices):
    return sum(prices)
"""
BROKEN = f"""\
{CART}

def average(prices):
    return total(prices) / len(prices)


def discounted(price, percent):
    return price - price * percent // 100


def label(name):
    return name.strip().title()
"""
GUARD = "if len(prices) == 0:"
FIXED = BROKEN.replace("    return total(", f"    {GUARD}\n        return 0\n    return total(")
CLAMP = "percent = max(0, min(100, percent))"
BASE = {"cart.py": CART, "forms.py": f"def clean(percent):\n    {CLAMP}\n    return percent\n"}
# These API keys are made up.
SECRET, OTHER_SECRET = "made-up-4Tq8Zr2Lm9Xw5Bk7Vn3H", "made-up-6Jd1Yp0Gs8Cf4Nu2Re7K"

EMPTY = finding(quote="return total(prices) / len(prices)", recommendation="Return 0 for an empty cart.")
NEGATIVE = finding(
    title="discounted goes negative above 100 percent",
    quote="return price - price * percent // 100",
    problem="A percentage over 100 makes the shop pay the customer.",
    reproduction="Call discounted(100, 150).",
    verification="Assert that the result is never below zero.",
)
NAMELESS = finding(
    title="label crashes on a product without a name",
    quote="return name.strip().title()",
    problem="None has no strip method.",
    reproduction="Call label(None).",
)
NIT = NAMELESS | {"title": "title mangles acronyms", "severity": "minor", "problem": "USB becomes Usb."}


def says(*verdicts):
    """Scripts a follow-up agent's reply, for use in `replies`."""
    return [
        {
            "json": {
                "verdicts": [{"id": "only", "reason": "As the code shows."} | verdict for verdict in verdicts]
            }
        }
    ]


def fixes(result, **by_title):
    """Scripts `fix_check`: a thread is fixed if the first word of its title is given a quote."""
    quotes = {
        thread.finding.fingerprint: by_title.get(thread.finding.title.split()[0], False)
        for thread in result.threads
    }
    rulings = (
        {"id": name, "fixed": quote is not False, "quote": quote or None} for name, quote in quotes.items()
    )
    return {"fix_check": says(*rulings)}


ACCEPTS = {"accepted": True, "file": "forms.py", "quote": CLAMP}
