import type { ProcessResult, ProcessOptions } from './process';

/** One of the programs in a comparison. */
export interface BenchmarkSubject {
  name: string;
  /** Sets up one run, untimed. Every subject gets the same zero-based `round`, so it can serve as a seed. */
  prepare(round: number): BenchmarkTrial;
}

export interface BenchmarkTrial extends ProcessOptions {
  /** Throws unless the process did all of its work. Returns the work's duration in ms without startup, if known. */
  verify(processResult: ProcessResult): number | void;
}
