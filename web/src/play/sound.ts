// Plays a machine's tones as square waves.

import type { Tone } from "./api";

const VOLUME = 0.05;
/** Against clicks at a tone's ends. */
const FADE_SECONDS = 0.003;
/** Flat out, tones come faster than they can be played, and those that would wait longer than this are dropped. */
const LONGEST_WAIT_SECONDS = 0.6;

export class Speaker {
  #output: GainNode | undefined;
  #context: AudioContext | undefined;
  /** When the last tone ends: by the machine's clock, and by the speaker's. */
  #lastEnd = [0, 0];

  /** `now` is the moment of the machine's time that the page shows. */
  play(tones: Tone[], now: number) {
    // A browser lets a page sound only once it has been touched.
    if (tones.length === 0 || !navigator.userActivation.hasBeenActive) return;
    const context = (this.#context ??= new AudioContext());
    if (context.state === "suspended") void context.resume();
    if (!this.#output) (this.#output = new GainNode(context, { gain: VOLUME })).connect(context.destination);
    for (const [start, seconds, hertz] of tones) {
      // A tone is heard of only when it has ended, so it may be late. It then still follows the one before.
      const [machineEnd = 0, speakerEnd = 0] = this.#lastEnd;
      const due = context.currentTime + Math.max(start - now, 0);
      const when = start >= machineEnd ? Math.max(due, speakerEnd) : due;
      if (when - due > LONGEST_WAIT_SECONDS || hertz >= context.sampleRate / 2) continue;
      this.#lastEnd = [start + seconds, when + seconds];
      const wave = new OscillatorNode(context, { type: "square", frequency: hertz });
      const envelope = new GainNode(context, { gain: 0 });
      envelope.gain
        .setTargetAtTime(1, when, FADE_SECONDS / 3)
        .setTargetAtTime(0, when + seconds, FADE_SECONDS);
      wave.connect(envelope).connect(this.#output);
      wave.start(when);
      wave.stop(when + seconds + 5 * FADE_SECONDS);
    }
  }

  /** Also those that are yet to come. */
  silence() {
    this.#output?.disconnect();
    this.#output = undefined;
    this.#lastEnd = [0, 0];
  }
}
