import pytest

from eca.core.errors import UsageError
from eca.engine.repository import Repository


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        (" https://TOKEN@host.test/a.git", "https://host.test/a.git"),
        ("https://ann:p@ss@host.test:8/a.git?key=1", "https://host.test:8/a.git"),
        ("ssh://git:secret@host.test/a.git", "ssh://git@host.test/a.git"),
        ("git@host.test:a/b.git", "git@host.test:a/b.git"),
    ],
)
def test_a_url_is_kept_without_its_secret(typed, kept):
    assert Repository.of(typed, None).url == kept


@pytest.mark.parametrize(
    "typed", ["ann:TOKEN@host.test/a.git", "https://ann:TO/KEN@host.test/a", "--upload-pack=x", "no/such"]
)
def test_what_cannot_be_made_safe_is_refused(typed):
    with pytest.raises(UsageError) as refusal:
        Repository.of(typed, None)
    assert "KEN" not in str(refusal.value)
