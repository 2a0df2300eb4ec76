"""What a client may choose: in a WebSocket's query, or in an upload's form."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from nemo_ext.engine.pcm import MAX_RATE, MIN_RATE, Encoding
from nemo_ext.engine.recognizer import ENDPOINT_MS, Recognizer
from nemo_ext.engine.spec import SAMPLE_RATE, AnyDecoder
from nemo_ext.errors import InputError
from nemo_ext.server.refusals import Reason, Refusal


def validate[Model: BaseModel](kind: type[Model], fields: Mapping[str, Any]) -> Model:
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        raise Refusal(Reason.invalid_request, f"{name}: {first['msg']}", name) from None


class Options(BaseModel):
    lookahead_ms: int | None = None
    decoder: AnyDecoder | None = None
    # Never 0: without endpoints a segment, and so each partial result, grows without limit.
    endpoint_ms: int = Field(ENDPOINT_MS, ge=1, le=30_000)

    @classmethod
    def parse(cls, fields: Mapping[str, Any], recognizer: Recognizer) -> Self:
        options = validate(cls, fields)
        try:
            recognizer.spec.context(options.lookahead_ms)
        except InputError as error:
            raise Refusal(Reason.invalid_request, str(error), "lookahead_ms") from None
        try:
            recognizer.choose_decoder(options.decoder)
        except InputError as error:
            raise Refusal(Reason.invalid_request, str(error), "decoder") from None
        return options


class LiveOptions(Options):
    model_config = ConfigDict(extra="forbid")

    sample_rate: int = Field(SAMPLE_RATE, ge=MIN_RATE, le=MAX_RATE)
    encoding: Encoding = "s16le"


class UploadOptions(Options):
    """Other fields are ignored, since clients send `model`, `prompt` and such unasked."""

    response_format: Literal["json", "text", "srt", "vtt", "verbose_json"] = "json"
    timestamp_granularities: list[Literal["word", "segment"]] = []
    language: str = Field("ja", pattern=r"(?i)^(ja([-_]jp)?|japanese|auto)?$")
    stream: bool = False


class AssessOptions(BaseModel):
    text: str | None = None
    reading: str | None = None
