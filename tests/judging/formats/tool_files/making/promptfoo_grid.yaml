prompts:
  - {label: plain, raw: "{{question}}"}
  - {label: chat, raw: '[{"role": "system", "content": "Be brief."}, {"role": "user", "content": "{{question}}"}]'}
providers: [{id: "openai:chat:new", label: new}, {id: "openai:chat:old", label: old}]
defaultTest:
  options: {provider: "openai:chat:grader"}
  assert:
    - {type: llm-rubric, value: The answer is right., metric: accuracy}
    - type: assert-set
      assert: [{type: not-llm-rubric, value: The answer is rude., metric: manners}, {type: contains, value: "."}]
tests:
  - vars: {question: "What is the capital of France?"}
  - vars: {question: "What is 2 + 2?"}
