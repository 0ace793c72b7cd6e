#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "policy/jobs/intake.hpp"
#include "policy/learning/predictor.hpp"
#include "policy/learning/run_records.hpp"

namespace headroom {

/// Gives each job that declares no power a prediction, and a new one every hour until it starts.
class Estimates {
public:
    Estimates(const Site& site, const PredictionSettings& settings, Queue& queue, Intake& intake,
              Time now);

    void start_over(std::span<const FinishedRun> history);
    void learn(const FinishedRun& run);

    /// `kept` is what an earlier controller admitted it at, if one did.
    void open(Job& job, std::span<const std::optional<PartEstimate>> kept);
    void close(const Job& job) { jobs_.erase(job.sequence); }

    /// Predicts the waiting jobs again, if that is due.
    void renew(const Moment& moment);
    [[nodiscard]] Time next_renewal() const { return stale_ ? renewal_at_ : never; }

    /// When a job was last predicted, and the mean that was then expected of it.
    [[nodiscard]] Time predicted_at(const Job& job) const { return jobs_.at(job.sequence).at; }
    [[nodiscard]] std::optional<Power> mean_of(const Job& job) const {
        return jobs_.at(job.sequence).mean;
    }

    /// As the job would be queued now.
    [[nodiscard]] std::vector<Part> predicted_parts(const JobRequest& request) const;
    /// Says why a job is too large to run on what is known of it, if it is.
    [[nodiscard]] std::optional<std::string> screen(const JobRequest& request) const;

private:
    struct Entry {
        Job* job;
        Time at;
        std::optional<Power> mean;
    };

    /// By traits and nameplate, so that like jobs are predicted once.
    using Answers = std::map<std::pair<JobTraits, Power>, Prediction>;

    struct Predicted {
        std::vector<Part> parts;
        std::optional<Power> mean;
    };

    Predicted predict(const JobRequest& request, Answers& answers) const;
    void requeue(const Moment& moment, Job& job, std::vector<Part> parts);

    const Site& site_;
    const PredictionSettings& settings_;
    Queue& queue_;
    Intake& intake_;
    Predictor predictor_;
    /// By sequence.
    std::map<std::uint64_t, Entry> jobs_;
    /// Something has been learnt since the last renewal.
    bool stale_ = false;
    Time renewal_at_;
};

}  // namespace headroom
