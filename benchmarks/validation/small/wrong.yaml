# Laid over config.yaml: RW is fitted to choices that CU made.
results: results/validation/wrong
models: [rw, cu]
calibration: {replicates: 100, generate_from: {rw: cu}}
