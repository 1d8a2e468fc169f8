package doctor

import (
	"rein/internal/run"
	"rein/internal/step/media"
	"rein/internal/text/diag"
)

// MediaDrivers is every driver that a step can name.
type MediaDrivers struct {
	Drivers      []run.MediaDriver `json:"drivers"`
	SkillFolders []string          `json:"skill_folders"`
	Warnings     []string          `json:"warnings"`
	Problems     diag.List         `json:"problems"` // in the settings
}

// Media lists the media drivers. It calls none of them.
func (svc *Service) Media() (*MediaDrivers, error) {
	config, problems := svc.Runs.Settings()
	prices, err := config.Prices()
	if err != nil {
		return nil, err
	}
	registry := media.NewRegistry(config)
	list := &MediaDrivers{
		SkillFolders: append([]string{}, registry.SkillFolders()...), Warnings: append([]string{}, registry.Warnings()...),
		Problems: diag.NewReport(append(problems, registry.Problems()...)).Problems,
	}
	for _, driver := range registry.List() {
		list.Drivers = append(list.Drivers, run.DescribeDriver(registry, driver, "", 0, prices))
	}
	return list, nil
}
