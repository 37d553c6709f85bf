"""The boosting peers, set up as they were for the baseline figures: one thread, early stopping."""

import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def _text_columns(X):
    return X.select_dtypes(exclude="number").columns.tolist()


def _stopping_split(X, y, regression):
    y = ((y - y.mean()) / y.std() if regression else y).to_numpy()
    return train_test_split(
        X, y, test_size=0.15, random_state=0, stratify=None if regression else y
    )


def text_for_catboost(X):
    text = _text_columns(X)
    return X.assign(**{name: X[name].astype(object).fillna("missing").astype(str) for name in text})


def catboost_of(X, regression, **options):
    from catboost import CatBoostClassifier, CatBoostRegressor

    options |= {
        "thread_count": 1,
        "cat_features": _text_columns(X),
        "verbose": False,
        "allow_writing_files": False,
    }
    if regression:
        return CatBoostRegressor(loss_function="RMSEWithUncertainty", **options)
    return CatBoostClassifier(**options)


def fit_catboost(X, y, regression):
    X_fit, X_val, y_fit, y_val = _stopping_split(text_for_catboost(X), y, regression)
    model = catboost_of(X, regression, iterations=2000, early_stopping_rounds=100)
    return model.fit(X_fit, y_fit, eval_set=(X_val, y_val))


def fit_ngboost(X, y):
    from ngboost import NGBRegressor

    prepare = make_column_transformer(
        (OneHotEncoder(sparse_output=False), _text_columns(X)),
        remainder=make_pipeline(SimpleImputer(strategy="median"), StandardScaler()),
    )
    X_fit, X_val, y_fit, y_val = _stopping_split(np.asarray(prepare.fit_transform(X)), y, True)
    model = NGBRegressor(n_estimators=2000, learning_rate=0.03, verbose=False, random_state=0)
    return model.fit(X_fit, y_fit, X_val, y_val, early_stopping_rounds=50)
