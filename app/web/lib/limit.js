/** Gives a function that runs tasks, at most `most` at once and the rest in their order. */
export function limited(most) {
  const waiting = [];
  let running = 0;
  return async (task) => {
    if (running < most) running++;
    else await new Promise((resolve) => waiting.push(resolve));
    try {
      return await task();
    } finally {
      if (waiting.length) waiting.shift()();
      else running--;
    }
  };
}
