import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["build*/", "**/vendor/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "prefer-const": "error", "no-eval": "error", "no-shadow": "error" } },
  {
    files: ["aggregator/web/**"],
    languageOptions: { globals: { ...globals.browser, uPlot: "readonly" } },
    rules: {
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Keys are text that strangers wrote: build elements with el().",
        })),
      ],
    },
  },
  { files: ["tests/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
