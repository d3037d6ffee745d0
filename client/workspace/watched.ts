import { Emitter } from "../link/emitter.ts";

/** A value whose listeners hear of each replacement. */
export class Watched<T> {
  private readonly changes = new Emitter<T>();
  readonly subscribe = this.changes.on;

  constructor(private current: T) {}

  get value(): T {
    return this.current;
  }

  set(value: T): void {
    this.current = value;
    this.changes.emit(value);
  }
}
