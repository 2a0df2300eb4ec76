import re

import pytest
from pydantic import ValidationError

from nemo_ext.corpora import CORPORA
from nemo_ext.errors import InputError
from nemo_ext.sources.catalogue import SOURCES, Download, Source, source_of


def test_every_corpus_has_an_entry():
    assert set(SOURCES) == {*CORPORA, "jsut-label", "unidic"}


def test_only_openly_licensed_text_may_be_published():
    assert {name for name, source in SOURCES.items() if source.publish_text} == {
        *("fleurs", "jsut", "jsut-label", "spreds", "unidic"),
        *("kanjialive", "pjs", "synthetic", "synthetic-words", "tofugu"),
    }


def test_instructions_end_in_the_layout():
    for source in SOURCES.values():
        assert re.search(r"^Expected layout.*:\n(  .+\n)+\Z", source.instructions, re.MULTILINE)


def test_files_from_git_hosts_are_pinned_to_a_commit():
    plans = [source.download for source in SOURCES.values() if source.download]
    urls = [plan.url_of(file) for plan in plans for file in plan.files]
    hosted = [url for url in urls if re.search("github|huggingface", url)]
    assert hosted and all(re.search("/[0-9a-f]{40}[/.]", url) for url in hosted)


@pytest.mark.parametrize(
    "change", [{"license": "MIT"}, {"commercial_use": True}, {"publish_text": "no"}]
)
def test_a_slip_in_an_entry_is_refused(change):
    with pytest.raises(ValidationError, match=next(iter(change))):
        Source.model_validate(source_of("csj").model_dump() | change)


def test_a_file_needs_an_address():
    with pytest.raises(ValidationError, match="base_url"):
        Download.model_validate({"files": [{"path": "a.zip"}]})


def test_an_unknown_name_lists_the_choices():
    with pytest.raises(InputError, match=r"'reazon'.*reazonspeech"):
        source_of("reazon")
