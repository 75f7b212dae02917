"""Speaker-identification experiments on speech corpora."""

from typing import TYPE_CHECKING, Any

from idiophone.support.caches import settle_caches
from idiophone.support.errors import InputError

if TYPE_CHECKING:
    from idiophone.identify.identifier import Identifier

__all__ = ["Identifier", "InputError"]

settle_caches()  # before any library looks for its own


def __getattr__(name: str) -> Any:
    """Every job imports this package, and few need the identifier."""
    if name == "Identifier":
        from idiophone.identify.identifier import Identifier

        return Identifier
    raise AttributeError(name)
