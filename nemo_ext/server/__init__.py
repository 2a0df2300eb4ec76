"""Live audio over a WebSocket, and uploads over OpenAI's transcription API."""
