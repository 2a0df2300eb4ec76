// An audio worklet that passes its input to the page as 16-bit blocks.

const BLOCK_SAMPLES = 2048;

class Tap extends AudioWorkletProcessor {
  block = new Int16Array(BLOCK_SAMPLES);
  length = 0;

  process([[samples = []]]) {
    for (const sample of samples) {
      this.block[this.length++] = Math.max(-1, Math.min(1, sample)) * 32767;
      if (this.length === BLOCK_SAMPLES) {
        this.port.postMessage(this.block);
        this.length = 0;
      }
    }
    return true;
  }
}

registerProcessor("tap", Tap);
