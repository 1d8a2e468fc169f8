description: Ask one agent one question about the work folder
inputs:
  question:
    default: What is this project, and how do I build and test it?
    description: What to ask
max_cost: 1
steps:
  - role: worker
    tools: [read, grep]
