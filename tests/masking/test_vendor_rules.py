import random
import string

import pytest

from reviewbot.masking import vendors


@pytest.mark.parametrize("length", [300, 3_000])
def test_an_aws_session_token_is_found_by_the_vendors_rules_at_any_length(length):
    def made_up(count, alphabet=string.ascii_letters + string.digits):
        return "".join(random.Random(count).choices(alphabet, k=count))

    key_id, token = "ASIA" + made_up(16, "ABCDEFGHJKLMNPQRS234567"), made_up(length)
    text = f"AWS_ACCESS_KEY_ID={key_id}\nAWS_SECRET_ACCESS_KEY={made_up(40)}\nAWS_SESSION_TOKEN={token}\n"
    assert token in [secret.value for secret in vendors.recognised(vendors.load_rules(), text)]
