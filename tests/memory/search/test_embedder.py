import os

import pytest
from huggingface_hub import constants, try_to_load_from_cache

from eca.memory import EcaError
from eca.memory.search.embedder import DEFAULT

FETCHED = isinstance(try_to_load_from_cache(DEFAULT, "tokenizer.json"), str)


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)


@pytest.mark.skipif(not FETCHED and not os.environ.get("CI"), reason="run `make embedder` first")
def test_a_text_that_shares_no_word_with_the_query_is_found_by_its_meaning(open_memory):
    plain, embedding = open_memory(), open_memory(embedder="default")
    for text in ("The invoice is overdue.", "My puppy chewed the sofa.", "Compile with optimisations on."):
        plain.record_user_message(text, session=text)
    assert plain.search("dog") == []
    assert embedding.best("dog") == "My puppy chewed the sofa."
    plain.record_user_message("We fly to Lisbon tomorrow.")
    assert "Lisbon" in embedding.best("travel plans") and "Lisbon" in open_memory(embedder="default").best("travel")


def test_an_embedder_that_cannot_be_loaded_is_named_with_a_remedy(open_memory, tmp_path):
    memory = open_memory(embedder=str(tmp_path))
    memory.record_user_message("Hello")
    with pytest.raises(EcaError, match=r"(?s)Cannot load the embedder.*tokenizer\.json"):
        memory.search("Hello")
