// Blocks of mono 16-bit samples as a WAV file, which unlike MediaRecorder's formats is lossless.

export function wavFile(blocks, rate) {
  const nBytes = blocks.reduce((sum, block) => sum + block.byteLength, 0);
  const short = (...values) => new Uint16Array(values);
  const long = (...values) => new Uint32Array(values);
  const format = [short(1, 1), long(rate, 2 * rate), short(2, 16)];
  const header = ["RIFF", long(36 + nBytes), "WAVEfmt ", long(16), ...format, "data", long(nBytes)];
  return new File([...header, ...blocks], "recording.wav", { type: "audio/wav" });
}
