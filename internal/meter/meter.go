package meter

// Meter prices the requests of one attempt and funds them from its Account.
type Meter struct{}
