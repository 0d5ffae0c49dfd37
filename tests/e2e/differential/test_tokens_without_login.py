"""The four requests about delegation tokens, on a listener where nobody logs in."""

from rig.errors import Error
from rig.twins import every_version

NOT_ALLOWED = Error.DELEGATION_TOKEN_REQUEST_NOT_ALLOWED


@every_version("CreateDelegationToken")
def test_a_token_is_not_created_without_a_login(twins, version):
    assert twins.ask("CreateDelegationToken", version).error_code == NOT_ALLOWED


@every_version("RenewDelegationToken")
def test_a_token_is_not_renewed_without_a_login(twins, version):
    assert twins.ask("RenewDelegationToken", version, hmac=b"any").error_code == NOT_ALLOWED


@every_version("ExpireDelegationToken")
def test_a_token_is_not_expired_without_a_login(twins, version):
    assert twins.ask("ExpireDelegationToken", version, hmac=b"any").error_code == NOT_ALLOWED


@every_version("DescribeDelegationToken")
def test_tokens_are_not_described_without_a_login(twins, version):
    assert twins.ask("DescribeDelegationToken", version, owners=None).error_code == NOT_ALLOWED
