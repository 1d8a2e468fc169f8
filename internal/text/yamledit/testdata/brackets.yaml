{
  name: x, # the name
  lonely, blank: ,
  "steps": [
    {id: a, run: [make, "all"]}, # first
    # between
    { id: b, needs: [ ], with: {}, pair: [k: v] },
    {"id":"c","log":"é"} # last
  ]
}
