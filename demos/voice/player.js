// Plays a part of a recording.
export class Player {
  /** @type {AudioContext | undefined} */
  #context;
  /** @type {AudioBufferSourceNode | undefined} */
  #source;
  #origin = 0;

  /** In seconds, or 0 when it is silent. */
  get position() {
    return this.#context && this.#source ? this.#context.currentTime - this.#origin : 0;
  }

  get isPlaying() {
    return Boolean(this.#source);
  }

  /** @param {AudioBuffer} buffer */
  play(buffer, start = 0, end = buffer.duration) {
    this.stop();
    const context = (this.#context ??= new AudioContext());
    const source = (this.#source = new AudioBufferSourceNode(context, { buffer }));
    source.connect(context.destination);
    source.onended = () => source === this.#source && this.stop();
    source.start(0, start, end - start);
    this.#origin = context.currentTime - start;
  }

  stop() {
    this.#source?.stop();
    this.#source = undefined;
  }
}
