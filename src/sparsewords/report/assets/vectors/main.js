// The page of word vectors.

import { start } from "../common/router.js";
import { dimensionsView, dimensionView, mapView } from "./dimensions.js";
import { healthView } from "./health.js";
import { quizView } from "./quiz.js";
import { pairView, wordView } from "./words.js";

start(
  {
    dimensions: { title: "Dimensions", render: dimensionsView },
    dimension: { under: "dimensions", render: dimensionView },
    map: { title: "Map", render: mapView },
    word: { title: "Word", render: wordView },
    pair: { title: "Compare", render: pairView },
    health: { title: "Health", render: healthView },
    quiz: { title: "Quiz", render: quizView },
  },
  "word",
);
