% Writes vkf.json. Run it here in GNU Octave, with the authors' vkf_bin.m on the path
% (GitHub payampiray/VKF, commit 2758315). The inputs are those of pyhgf.json.
inputs = jsondecode(fileread("pyhgf.json")).inputs;
cases = {};
for parameters = [0.1 0.1 1; 0.8 4 0.3; 0.4 0.02 8]'  % lambda, v0 and omega
  [~, signals] = vkf_bin(inputs, parameters(1), parameters(2), parameters(3));
  signals = rmfield(signals, "volatility_prediction_error");
  signals = structfun(@(x) round(x * 1e10) / 1e10, signals, "UniformOutput", false);
  cases{end + 1} = setfield(signals, "parameters", parameters);
end
file = fopen("vkf.json", "w");
fprintf(file, "%s\n", jsonencode(struct("inputs", inputs, "cases", {cases})));
fclose(file);
