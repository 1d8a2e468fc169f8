package protocol

// Ref refers to a text, which the engine never reads. A short text is inline, and a longer one is a file in the run's
// blob store. The zero Ref is the empty text.
type Ref struct {
	Text string `json:"text,omitempty"`
	Hash string `json:"hash,omitempty"` // SHA-256, when the text is a file
	Size int64  `json:"size,omitempty"` // of that file
	// Cuts is the SHA-256 of the file that says where secrets were taken out of the text, if any were.
	Cuts string `json:"cuts,omitempty"`
}

// Len is the length of the text in bytes.
func (r Ref) Len() int64 { return int64(len(r.Text)) + r.Size }
