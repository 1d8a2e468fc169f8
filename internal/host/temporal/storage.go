package temporal

import (
	"context"

	commonpb "go.temporal.io/api/common/v1"
	"go.temporal.io/sdk/converter"
)

// largestPayload is the size above which a payload goes to the store, to keep histories small. The server's own limit
// is 2 MB.
const largestPayload = 64 << 10

// Files keeps payloads that are too large for a history in the run's store.
type Files interface {
	Put(ctx context.Context, runID string, content []byte) (store, hash string, err error)
	Get(ctx context.Context, runID, store, hash string) ([]byte, error)
}

func storageIn(files Files) converter.ExternalStorage {
	return converter.ExternalStorage{Drivers: []converter.StorageDriver{driver{files}}, PayloadSizeThreshold: largestPayload}
}

type driver struct{ files Files }

func (driver) Name() string { return "rein" }
func (driver) Type() string { return "git" }

func (d driver) Store(ctx converter.StorageDriverStoreContext, payloads []*commonpb.Payload) (claims []converter.StorageDriverClaim, err error) {
	target, _ := ctx.Target.(converter.StorageDriverWorkflowInfo)
	for _, payload := range payloads {
		err := ctx.GetLimiter().Permit(ctx.Context, payload, func() error {
			content, err := payload.Marshal()
			if err != nil {
				return err
			}
			store, hash, err := d.files.Put(ctx.Context, target.WorkflowID, content)
			claims = append(claims, converter.StorageDriverClaim{ClaimData: map[string]string{"run": target.WorkflowID, "store": store, "hash": hash}})
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return claims, nil
}

func (d driver) Retrieve(ctx converter.StorageDriverRetrieveContext, claims []converter.StorageDriverClaim) (payloads []*commonpb.Payload, err error) {
	for _, claim := range claims {
		payload := &commonpb.Payload{}
		err := ctx.GetLimiter().Permit(ctx.Context, claim, func() error {
			content, err := d.files.Get(ctx.Context, claim.ClaimData["run"], claim.ClaimData["store"], claim.ClaimData["hash"])
			if err != nil {
				return err
			}
			return payload.Unmarshal(content)
		})
		if err != nil {
			return nil, err
		}
		payloads = append(payloads, payload)
	}
	return payloads, nil
}
