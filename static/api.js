const reference = document.getElementById("reference");
SwaggerUIBundle({
  domNode: reference,
  url: reference.dataset.schema,
  // Swagger UI puts a link inside each route's button, which screen readers cannot reach.
  plugins: [() => ({ components: { DeepLink: ({ text }) => text } })],
  defaultModelsExpandDepth: -1,
  validatorUrl: null,
});
