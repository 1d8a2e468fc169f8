package forge

import (
	"iter"

	"rein/internal/provider"
)

// largestPage is GitHub's and GitLab's. Gitea gives as many as it will.
const largestPage = 100

// result is what a library's call gives, without the response. The client's errors name their request already.
func result[T, R any](value T, _ R, err error) (T, error) { return value, provider.WithoutAddress(err) }

// failure is the error of a call whose value is of no use.
func failure[T, R any](_ T, _ R, err error) error { return provider.WithoutAddress(err) }

// orZero reads a field that a reply may leave out.
func orZero[T any](field *T) (value T) {
	if field != nil {
		value = *field
	}
	return value
}

// gather reads each item of a list, through all its pages.
func gather[T, U any](items iter.Seq2[T, error], read func(T) U) (all []U, _ error) {
	for item, err := range items {
		if err != nil {
			return nil, provider.WithoutAddress(err)
		}
		all = append(all, read(item))
	}
	return all, nil
}

func collect[T any](items iter.Seq2[T, error]) ([]T, error) {
	return gather(items, func(item T) T { return item })
}

// first returns the first item that fits, or nil, and reads no page after it.
func first[T any](items iter.Seq2[*T, error], fits func(*T) bool) (*T, error) {
	for item, err := range items {
		if err != nil || fits(item) {
			return item, provider.WithoutAddress(err)
		}
	}
	return nil, nil
}
