usage:
  software-stack-deployment:
    conda: false  # ./run builds one environment for the whole workflow
  report: false  # the workflow writes its own, results/report.html
