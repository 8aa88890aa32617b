"""Made-up secrets, joined at run time so that no scanner finds one in this repository."""

from reviewbot.core.text import MASK, PLACEHOLDER

GITHUB = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
STRIPE = "sk_live_" + "51Hq8zLKd93jfhT7gBv2XmQp0"
AWS_ID = "AKIA" + "Q3EGRZ7XK4M2NPLD"
AWS_KEY = "wJalrXUtnFEMIq" + "K7MDENGxbPxRfiCYzq8Lk2Pv9A"
PASSWORD = "t9Vq2" + "mXr7Lp4z"
KEY_LINES = [
    "MIICdwIBADANBgkqhkiG9w0BAQEFAASC" + "AmEwggJdAgEAAoGBAMx3Vq8tLk2Pv9Ab",
    "7Rz1cYh4NwQe0uJm5KfTg8DsXa6LiBoP" + "3nHv2yWjE9rCtUq4ZkMd1xGbS7lFpO0e",
    "Yw5TnR8aKc2JhVm6uDq9",
]
PRIVATE_KEY = "\n".join(
    ["-----BEGIN PRIVATE" + " KEY-----", *KEY_LINES, "-----END PRIVATE" + " KEY-----", ""]
)


def untagged(text):
    """The text with each placeholder's tag removed, as tags differ from user to user."""
    return PLACEHOLDER.sub(MASK, text)
