import { explain } from "./explain.ts";

const RESETS = 3;

/** Repeats a call that an object's reset has cut off. The call must do nothing twice. */
export async function despiteResets<T>(during: string, call: () => Promise<T>): Promise<T> {
  for (let resets = 0; ; resets++) {
    try {
      return await call();
    } catch (error) {
      const explained = explain(error, during);
      if (explained.code !== "interrupted" || resets >= RESETS) throw explained;
    }
  }
}
