package evidence

import (
	"cmp"
	"context"
)

// Prove judges finished work again, after others' commits have joined it or its base has moved. An empty base is the
// one that it had. Work that is as it was judged keeps its evidence.
func (h *Harness) Prove(ctx context.Context, in Setting, last Evidence, base, tree string) (*Evidence, error) {
	base = cmp.Or(base, last.Base)
	if last.Holds && last.Base == base && last.Tree == tree {
		return &last, nil
	}
	if err := h.Prepare(ctx, in); err != nil {
		return nil, err
	}
	request := Request{Claim: BreaksNothing, Tree: tree, Began: base}
	if last.Claim == Fixes || last.Claim.shows() {
		request.Claim = last.Claim
	}
	anew := last
	anew.Claim, anew.Base, anew.Tree = Start, base, base
	anew.Fixed, anew.ChangedTests, anew.ChangedFiles = nil, nil, nil
	onBase, err := h.Judge(ctx, in, anew, Request{Claim: Start, Tree: base, Began: base})
	if err != nil {
		return nil, err
	}
	return h.Judge(ctx, in, *onBase, request)
}
