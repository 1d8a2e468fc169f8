package environ

// AgentVariable is set for agents, and for gates, which run what agents wrote.
const AgentVariable = "REIN_AGENT"
