"""The model card is the one file that its author may edit in a published folder."""

import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from nemo_ext.console import log
from nemo_ext.errors import InputError
from nemo_ext.files import read_document, sha256, write_text
from nemo_ext.publishing import layout


def write_card(
    card_for: Callable[[str | None], str], hub_repo: str | None, out: Path, earlier: Path
) -> dict[str, Any]:
    """Keep an edited card from `earlier` while its facts hold. Return what it was made from."""

    def origin(repo: str | None) -> dict[str, Any]:
        return {"hub_repo": repo, "sha256": hashlib.sha256(card_for(repo).encode()).hexdigest()}

    card, record = earlier / layout.CARD, earlier / layout.RECORD
    before = read_document(record, layout.RECORD_VERSION).get("card", {}) if record.exists() else {}
    if not card.exists() or sha256(card) == before.get("sha256"):
        write_text(out / layout.CARD, card_for(hub_repo))
        return origin(hub_repo)
    if before != origin(before.get("hub_repo")):
        raise InputError(
            f"{card} has been edited, and the model or the figures that it gives have changed "
            "since. Move it away, publish again, and make your edits in the new card."
        )
    shutil.copyfile(card, out / layout.CARD)
    log.info(f"Kept {card}, which has been edited; delete it to have it written anew")
    return before
