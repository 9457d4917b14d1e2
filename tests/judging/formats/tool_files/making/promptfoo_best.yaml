prompts: ["{{question}}"]
providers: [{id: "openai:chat:new", label: new}, {id: "openai:chat:old", label: old}]
defaultTest:
  options: {provider: "openai:chat:grader"}
  assert: [{type: select-best, value: Choose the better answer.}]
tests:
  - vars: {question: "What is the capital of France?"}
  - vars: {question: "What is 2 + 2?"}
