import pytest


@pytest.fixture(scope="session")
def whisper_folder():
    from huggingface_hub import snapshot_download

    try:
        return snapshot_download(
            "openai/whisper-tiny", allow_patterns=["*.json", "*.txt", "model.safetensors"]
        )
    except Exception as error:
        pytest.skip(f"openai/whisper-tiny could not be downloaded: {error}")
