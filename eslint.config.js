import js from "@eslint/js";
import typescript from "typescript-eslint";

export default typescript.config({ ignores: ["build*/"] }, js.configs.recommended, typescript.configs.recommended, {
  files: ["apps/**/*.{ts,tsx}", "bench/**/*.ts"],
  extends: [typescript.configs.recommendedTypeChecked],
  languageOptions: { parserOptions: { projectService: true } },
  rules: {
    "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
    // Text from files must stay text.
    "no-restricted-syntax": ["error", "[name=/^(dangerouslySetInnerHTML|innerHTML|outerHTML|insertAdjacentHTML)$/]"],
  },
});
