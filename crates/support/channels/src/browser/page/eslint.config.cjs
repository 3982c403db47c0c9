// The scripts here are joined into one. Each says what it takes from the others, and gives them.
module.exports = [{
  ...require("@eslint/js").configs.recommended,
  files: ["**/*.js"],
  languageOptions: { sourceType: "script", globals: require("globals").browser },
}];
