package view

// Question asks for one line. It gives up with "" when wanted says so.
func (k *Keyboard) Question(p *Printer, question string, wanted func() bool) string {
	k.discard()
	p.write(p.sprintf("%s ", question))
	line, _ := k.line(wanted)
	return line
}
