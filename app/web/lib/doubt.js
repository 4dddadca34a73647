// How wrong a model's points are likely to be. A landmark's confidence is the probability that it is right.

const FEW = 0.25; // expected wrong points, up to which an image is probably fine

export const isVisible = (landmark) => landmark.visible !== false;

export const countVisible = (objects) =>
  objects.flatMap(({ landmarks }) => landmarks.filter(isVisible)).length;

/** The expected number of visible points that are off. None is surer than its object. */
export const expectedWrong = (objects) =>
  objects
    .flatMap(({ landmarks, confidence }) =>
      landmarks.filter(isVisible).map((landmark) => 1 - Math.min(landmark.confidence, confidence)),
    )
    .reduce((sum, chance) => sum + chance, 0);

/** The class that colours an expected number of wrong points. */
export const gradeWrong = (wrong) => (wrong <= FEW ? "sure" : wrong < 1 ? "unsure" : "doubtful");

/** A batch's results, each with its `wrong`, the worst first. An image with no points at all comes before the others. */
export const worstFirst = (results) =>
  results
    .map((result) => ({
      ...result,
      wrong: countVisible(result.objects) ? expectedWrong(result.objects) : Infinity,
    }))
    .sort((a, b) => (a.wrong === b.wrong ? 0 : b.wrong - a.wrong));
