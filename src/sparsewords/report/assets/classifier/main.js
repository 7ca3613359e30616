// The page of a classifier.

import { DATA } from "../common/data.js";
import { start } from "../common/router.js";
import { examplesView } from "./examples.js";
import { overviewView, trainingView } from "./scores.js";
import { labelsView } from "./words.js";

start(
  {
    overview: { title: "Overview", render: overviewView },
    labels: { title: "Words", render: labelsView },
    examples: { title: "Examples", render: examplesView },
    training: { title: "Training", render: trainingView },
  },
  DATA.examples.length ? "examples" : "labels",
);
