package teamrun

import (
	"slices"

	"rein/internal/run"
)

// Driver is a media driver with the keys that ClawRecipes gives it.
type Driver struct {
	run.MediaDriver
	DisplayName string     `json:"displayName"`
	MediaType   string     `json:"mediaType"`
	Required    []string   `json:"requiredEnvVars"`
	Unset       []string   `json:"missingEnvVars"` // Missing, less the programs
	Durations   *Durations `json:"durationConstraints"`
}

// Durations describes the lengths of video that a driver makes.
type Durations struct {
	Min     int `json:"minSeconds"`
	Max     int `json:"maxSeconds"`
	Default int `json:"defaultSeconds"`
	Step    int `json:"stepSeconds,omitempty"` // if the lengths are evenly spaced
}

// Drivers adds ClawRecipes' keys to each driver.
func Drivers(drivers []run.MediaDriver) (described []Driver) {
	for _, d := range drivers {
		unset := slices.DeleteFunc(append([]string{}, d.Missing...), func(name string) bool { return !slices.Contains(d.Requires, name) })
		described = append(described, Driver{d, d.Name, d.Type, append([]string{}, d.Requires...), unset, durationsOf(d)})
	}
	return described
}

func durationsOf(d run.MediaDriver) *Durations {
	lengths := d.Lengths
	if len(lengths) == 0 {
		return nil
	}
	durations := &Durations{Min: lengths[0], Max: lengths[len(lengths)-1], Default: d.Seconds}
	for i := 1; i < len(lengths); i++ {
		if durations.Step = lengths[1] - lengths[0]; lengths[i]-lengths[i-1] != durations.Step {
			durations.Step = 0
			break
		}
	}
	return durations
}
