"""The repository that workers clone to make a thread's workspace."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from eca.config.providers import without_credentials
from eca.core.errors import UsageError
from eca.core.files import expand_home


@dataclass(frozen=True)
class Repository:
    url: str  # without credentials, so it is safe to store and print
    ref: str | None
    had_credentials: bool = False

    @classmethod
    def of(cls, typed: str, ref: str | None) -> "Repository":
        """Validate the values of --repo and --ref, and remove any credentials from the URL."""
        url, ref = typed.strip(), ref and ref.strip()
        if not url or any(each.startswith("-") or not each.isprintable() for each in (url, ref or "")):
            raise UsageError(
                "--repo takes a URL or path that `git clone` accepts. --ref takes a branch, tag or commit."
            )
        if re.match(r"[^/@]*:(?!//)[^@]*@|[^@]*://[^/@]*:[^@]*[/?#][^@]*@", url):
            raise UsageError("--repo seems to hold a password. Leave it out: workers use their own git credentials.")
        if "://" not in url:
            is_over_ssh = ":" in url.partition("/")[0]
            if not (is_over_ssh or expand_home(url).exists()):
                raise UsageError(f"There is no repository {url}. Give its URL, or a path that the workers have too.")
            return cls(url if is_over_ssh else str(expand_home(url).resolve()), ref)
        try:
            parts = urlsplit(url)
        except ValueError:
            raise UsageError("--repo is not a URL. Give one that `git clone` accepts.") from None
        # Keep the user name for SSH, where it is needed and is not secret. Over HTTP it is often a token.
        user = f"{parts.username}@" if "ssh" in parts.scheme and parts.username else ""
        public = without_credentials(url).replace("://", f"://{user}", 1)
        return cls(public, ref, had_credentials=bool(parts.password or parts.query or (parts.username and not user)))
