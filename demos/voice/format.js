// What the model takes, and what the worklet reports.
export const RATE = 16000;
export const FRAME = 512;
export const FRAME_SECONDS = FRAME / RATE;

/** @typedef {{ chance: number, peak: number }} Frame */
