prompts: ["{{question}}"]
providers: [{id: "openai:chat:new", label: new}]
defaultTest:
  options: {provider: "openai:chat:grader"}
  assert: [{type: llm-rubric, value: The answer is right.}]
tests:
  - vars: {question: "What is the capital of France?"}
    metadata: {category: places}
    assert: [{type: contains, value: Rome}]
  - vars: {question: "What is 2 + 2?"}
    description: A sum
  - vars: {question: "Name the primary colours."}
  - vars: {question: "Which is the largest ocean?"}
  - vars: {question: "This one makes the server fail."}
