tools:
  - class_name: rlprep_verl.tools.gsm8k.CheckAnswer
    config:
      type: native
      # Each check is one more guess for the model. Without a limit it could count up to the answer.
      max_checks: 1
    tool_schema:
      type: function
      function:
        name: calc_gsm8k_reward
        description: Says whether an answer is right. The number of checks is limited.
        parameters:
          type: object
          properties:
            answer: {type: string, description: The answer as a plain number.}
          required: [answer]
