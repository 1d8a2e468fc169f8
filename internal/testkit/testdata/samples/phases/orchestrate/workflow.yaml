name: a new recipe
lead: lead
phases:
  - name: planning
    agents:
      - {agent: taster, personality: sweet tooth}
      - {agent: taster, personality: purist}
    entry: a customer has asked for something
    produces: one plan
    exit: the two tasters agree
    gate: user

  - name: tests
    agents: [tester]
    exit: every new test fails

  - name: baking
    agents: [baker]
    exit: the bun is baked

  - name: final review
    agents:
      - {agent: taster, personality: purist}
      - critic
    sequential: true
    exit: nobody objects
    loop: 3
