"""What one server takes on. The command's help reads the defaults, so this stays light."""

from dataclasses import dataclass

from nemo_ext.assess import MAX_SECONDS


@dataclass(frozen=True)
class Limits:
    max_streams: int = 16
    max_uploads: int = 4
    max_assessments: int = 16
    max_upload_mb: int = 100
    max_audio_seconds: float = 14_400
    max_assess_seconds: float = MAX_SECONDS
    max_lag_seconds: float = 5
    idle_seconds: float = 30
    send_seconds: float = 10
    upload_seconds: float = 120
    max_message_bytes: int = 2**20
    spare_connections: int = 256  # for requests that hold no slot

    @property
    def max_body_bytes(self) -> int:
        return self.max_upload_mb * 10**6

    @property
    def max_connections(self) -> int:
        return self.max_streams + self.max_uploads + self.max_assessments + self.spare_connections
